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
TAXA = 'taxa = [taxon("A"), taxon("B"), taxon("C"), taxon("D")]\n'
FOSSIL_TAXA = 'taxa = [taxon("A"), taxon("B"), taxon("C"), taxon("D", min=2, max=3)]\n'
UNROOTED = TAXA + "tree ~ dnUniformTopologyBranchLength(taxa, branchLengthDistribution=dnExponential(10))\n"
ROOTED = TAXA + "topology ~ dnUniformTopology(taxa, rooted=TRUE); lengths ~ dnIID(6, dnExponential(10))\n"
DATED = TAXA + "tree ~ dnCoalescent(theta=1, taxa=taxa)\n"
RELAXED = DATED + "for (i in 1:6) rates[i] ~ dnExponential(1)\n"
WITH_FOSSILS = FOSSIL_TAXA + "tree ~ dnFBDP(originAge=5, lambda=1, mu=0.5, psi=0.2, rho=1, taxa=taxa)\n"
CHARACTERS = TRAITS + (
    'tree <- readTrees(text="((a:1,b:1):2,c:3);")[1]; rate ~ dnExponential(1)\n'
    "traits ~ dnPhyloCTMC(tree, fnJC(3), branchRates=rate); traits.clamp(data)\n"
)
