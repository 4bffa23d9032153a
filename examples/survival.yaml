# Overall survival after radiotherapy for lung cancer, from the tumour features of TCIA's
# NSCLC-Radiomics (Lung1; Aerts et al., 2014). The sheet has `id`, `time` in days and `event`:
#   python3 examples/hosny_sheet.py lung1.csv.gz lung1.csv
#   pleura run examples/survival.yaml --cohort lung1.csv
study: survival
seed: 1
cache: ../cache

cohort:
  sheet: lung1.csv

stages:
  features:
    table: {columns: ["original_*", "wavelet-*"]}
  parts:
    split: {outcome: time, event: event, fraction: 0.7}
  selected:
    select:
      from: features
      split: parts
      steps: [impute, standardize, univariate_cox, lasso]
  fitted:
    cross-validate: {from: selected, model: cox, repeats: 3}
  held-out:
    test: {from: fitted}

  clinical:
    table: {columns: age, categorical: [gender, Overall.Stage]}
  single-factors:
    test: {from: clinical, split: parts, against: time}
  usual:
    select: {from: clinical, split: parts, steps: impute}
  clinical-only:
    cross-validate: {from: usual, model: cox, repeats: 3}
  clinical-held-out:
    test: {from: clinical-only}
  verdict:
    compare: {from: [fitted, held-out], baseline: [clinical-only, clinical-held-out]}
