site_name: hexlearn
site_description: Multi-label learning under implications and exclusions, in hyperbolic space
site_dir: build/site
use_directory_urls: false
strict: true
exclude_docs: "*.py"

theme:
  name: readthedocs
  highlightjs: false # it would load from the network

extra_css: [tables.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start: index.md
  - Guides:
      - Predict labels: guide-predicting.md
      - Curate an ontology: guide-curating.md
      - From Python: python.md
  - Topics:
      - HEX graphs: graphs.md
      - Taxonomies: taxonomies.md
      - Instances and labels: data.md
      - Classifying text: text.md
      - Encoders: encoders.md
      - Training: training.md
      - Predicting: predicting.md
      - Evaluating: evaluating.md
      - Homology: proteins.md
      - Rare, unseen and new labels: unseen-labels.md
      - Long and large runs: scale.md
      - Missing relations: curation.md
      - Reviewing suggestions: review.md
      - Suspect edges: suspects.md
      - New terms: new-terms.md
      - Pull requests: pull-requests.md
      - The report: report.md
      - Exports: exports.md
  - Reference:
      - Commands: commands.md
      - Python API: api.md
      - File formats: formats.md
      - Glossary: glossary.md
  - Background:
      - Method: method.md
      - Ranking missing relations: method-curation.md
      - No hierarchy, and HiddeN: hidden.md
      - Architecture: architecture.md
  - Benchmarks:
      - Overview and speed: benchmarks.md
      - The 12 sets: benchmarks-tables.md
      - Text: benchmarks-text.md
      - Proteins: benchmarks-proteins.md
      - Missing relations: benchmarks-curation.md
