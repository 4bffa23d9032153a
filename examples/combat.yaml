# Does ComBat help a model of two-year survival to travel between three hospitals?
# docs/harmonisation.md says what it finds. The sheet is that of hosny.yaml:
#   python3 examples/hosny_sheet.py FOLDER_OF_TABLES hosny.csv
#   pleura run examples/combat.yaml --cohort hosny.csv
study: combat
seed: 1
cache: ../cache

cohort:
  sheet: hosny.csv

designs:
  harmonise:
    none: []
    combat: {combat: {batch: site, unseen: estimate}}

stages:
  features:
    table: {columns: "*", except: [site, surv2yr]}

  # Train at one hospital. The other two are new batches, estimated without their outcomes.
  one-site:
    split: {outcome: surv2yr, column: site, train: [harvardrt]}
  selected:
    select:
      from: features
      split: one-site
      steps: &steps [$harmonise, impute, standardize, {spearman: {cutoff: 0.9}}, mann_whitney, lasso]
  fitted:
    cross-validate: {from: selected, model: logistic}
  external:
    test: {from: fitted}
  verdict:
    compare: {from: [fitted, external]}

  # Pool all three, so that every fold has seen every batch.
  all-sites:
    split: {outcome: surv2yr}
  pooled-selection:
    select: {from: features, split: all-sites, steps: *steps}
  pooled:
    cross-validate: {from: pooled-selection, model: logistic, repeats: 3}

  # What the hospital alone tells of the outcome.
  hospital:
    table: {categorical: site}
  site-selection:
    select: {from: hospital, split: all-sites}
  site-only:
    cross-validate: {from: site-selection, model: logistic, repeats: 3}
  pooled-verdict:
    compare: {from: pooled, baseline: site-only}
