"""Rev text that the examples of this package start with. The data are made up."""

TREE = 'tree <- readTrees(text="((a:1,b:2):1,(c:1,d:3):2,e:1);", treetype="non-clock")[1]\n'
TIME_TREE = 'tree <- readTrees(text="(((a:1,b:1):2,c:3):1,(d:2,fossil:1):2);")[1]\n'
LIVING_TREE = 'tree <- readTrees(text="(((a:1,b:1):2,c:3):1,(d:2,e:2):2);")[1]\n'
DATA = (
    'write(">a\\nATGGCA\\n>b\\nATGGCC\\n>c\\nATAGTC\\n>d\\nATA?TC\\n>e\\nACAGTC", filename="genes.fasta")\n'
    'data <- readDiscreteCharacterData("genes.fasta")\n'
)
TRAITS = (
    'write(">a\\n001\\n>b\\n012\\n>c\\n110", filename="traits.fasta")\n'
    'data <- readDiscreteCharacterData("traits.fasta")\n'
)
TRACE = (
    'trees <- readTrees(text="((a:1,b:1):2,c:3); ((a:2,b:2):2,c:4); ((a:1,c:1):1,b:2);")\n'
    "trace = treeTrace(trees, burnin=0)\n"
)
