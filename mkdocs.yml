site_name: revlite
site_description: An interpreter and REPL for Rev, with a compiled sampler
theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 2
extra_css: [highlight.css]
markdown_extensions:
  - codehilite:
      guess_lang: false
  - toc:
      permalink: true
validation:
  links:
    anchors: warn
  nav:
    omitted_files: warn
nav:
  - index.md
  - Lessons: [lesson.md, distributions.md, priors.md, phylogeny.md, dating.md, asymmetric-change.md, edge-rates.md]
  - Using revlite: [prompt.md, language.md, files.md, formats.md, plots.md, check.md, jupyter.md, python.md]
  - Models: [families.md, dirichlet-process.md, substitution-models.md, tree-priors.md, ancestral-states.md]
  - Sampling: [automatic-moves.md, moves.md, diagnostics.md, model-choice.md, long-runs.md]
  - Look up: [reference.md, differences.md, performance.md]
  - Working on revlite: [architecture.md, tree-likelihood.md]
