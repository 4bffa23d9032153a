# Every verb, step and model, on synthetic chests. `golden.txt` holds a digest of each result.
convention: pyradiomics
seed: 1
cohort:
  phantom: {disease: emphysema, cases: 30, spacing: 6}
  derive:
    severe: {from: gold, map: {1: 0, 2: 0, 3: 1, 4: 1}}
stages:
  lungs: {segment: {structure: lungs}}
  lobes: {segment: {column: true_lobes, labels: {RU: 1, LL: 5}}}
  found_lobes: {segment: {structure: lobes}}
  plain_lungs: {segment: {structure: lungs, threshold: -300}}
  airways: {segment: {structure: airways}}
  lesions: {segment: {structure: lesions}}
  learned:
    segment:
      structure: lobes
      model: {weights: unets/patches.onnx, patches: {orientation: LPS, spacing: [15, 15, 25], window: [-1000, 400]}}
  sectors: {sectorize: {from: lungs, parts: 2}}
  thirds: {sectorize: {from: lungs.all, axis: anteroposterior, parts: 3, equal: volume}}
  layers: {sectorize: {from: lungs.all, peel: 15}}
  bands: {sectorize: {from: lungs.all, hu: [-950, -700]}}
  widest: {sectorize: {from: lungs, largest_slice: coronal}}
  crossed: {sectorize: {from: bands, within: layers}}
  turned: {prepare: {orientation: RAS}}
  derived: {filter: {from: turned, images: [original, {log: {sigma: 5}}, wavelet]}}
  features: {extract: {from: derived, regions: lobes.all}}
  thick: {prepare: {normalize: {scale: 500}, fuse: {thickness: 9}, blank: {outside: lungs}}}
  coarse: {prepare: {from: thick, resample: {spacing: 12}, round: true, smooth: {sigma: 4}}}
  others:
    filter:
      from: coarse
      images: [mean, {laws: {kernels: L3E3S3, energy: 1}}, {gabor: {sigma: 9, lambda: 30}}, simoncelli,
               {riesz: {order: [0, 1, 0], log: 12}}, square, square_root, logarithm, exponential,
               gradient, lbp_2d, {wavelet: {name: db2, bands: LH}}]
  prepared: {extract: {from: others, regions: lobes.RU, families: firstorder}}
  densities: {extract: {regions: sectors, families: firstorder}}
  measures: {extract: {regions: lungs, families: [lung, fractal], share_of: sectors}}
  joined: {table: {columns: age, from: densities}}
  parts: {split: {outcome: severe, fraction: 0.7}}
  selected:
    select:
      from: joined
      split: parts
      steps: [impute, standardize, {t_test: {p: 0.5}}, {lasso: {folds: 3}}]
  tested: {test: {from: svm, in_sample: true, subgroups: sex}}
  svm: {cross-validate: {from: selected, model: svm, folds: 3, tune: {grid: {c: [1, 4]}}}}
  logistic:
    cross-validate:
      {from: selected, model: logistic, folds: 3, cutoff: youden, permutations: 2, audit: true, optimism: {bootstrap: 2}}
  stack: {select: {from: [svm, logistic], split: parts}}
  compared: {compare: {from: [svm, logistic, tested]}}
  by-stage: {test: {from: joined, by: gold, against: fev1}}
  rates: {split: {outcome: heart_rate}}
  weighted: {select: {from: joined, split: rates, steps: [impute, range_scale, lasso], signatures: {all: "*"}}}
  linear: {cross-validate: {from: weighted, model: linear, folds: 3}}
  few: {select: {from: joined, columns: "*_Mean", split: parts, steps: [impute, standardize]}}
  knn: {cross-validate: {from: few, model: knn, folds: 2}}
  decision_tree: {cross-validate: {from: few, model: decision_tree, folds: 2}}
  random_forest: {cross-validate: {from: few, model: random_forest, folds: 2}}
  adaboost: {cross-validate: {from: few, model: adaboost, folds: 2}}
  gradient_boosting: {cross-validate: {from: few, model: gradient_boosting, folds: 2}}
  newton_boosting: {cross-validate: {from: few, model: newton_boosting, folds: 2}}
  oblivious_boosting: {cross-validate: {from: few, model: oblivious_boosting, folds: 2}}
  variance: {select: {from: joined, split: parts, steps: [impute, standardize, variance]}}
  near_zero_variance: {select: {from: joined, split: parts, steps: [impute, standardize, near_zero_variance]}}
  spearman: {select: {from: joined, split: parts, steps: [impute, standardize, spearman]}}
  mann_whitney: {select: {from: joined, split: parts, steps: [impute, standardize, mann_whitney]}}
  kruskal_wallis: {select: {from: joined, split: parts, steps: [impute, standardize, kruskal_wallis]}}
  univariate_logistic: {select: {from: joined, split: parts, steps: [impute, standardize, univariate_logistic]}}
  elastic_net: {select: {from: joined, split: parts, steps: [impute, standardize, elastic_net]}}
  lars: {select: {from: joined, split: parts, steps: [impute, standardize, lars]}}
  pca: {select: {from: joined, split: parts, steps: [impute, standardize, pca]}}
  consensus: {select: {from: joined, columns: "*_Mean", split: parts, steps: [standardize, {consensus: {resamples: 50}}]}}
  stepwise: {select: {from: joined, columns: "*_Mean", split: parts, steps: [standardize, stepwise]}}
  boruta: {select: {from: joined, columns: "*_Mean", split: parts, steps: [standardize, {boruta: {trees: 50, max_runs: 20}}]}}
  top_gini: {select: {from: joined, columns: "*_Mean", split: parts, steps: [standardize, {top_gini: {keep: 2}}]}}
  forward: {select: {from: joined, columns: "*_Mean", split: parts, steps: [standardize, forward]}}
  combat: {select: {from: joined, split: parts, steps: [{combat: {batch: sex, covariates: age}}, impute, lasso]}}
  perturbed: {replicate: {from: densities, perturb: {times: 2, noise: 20, shift: 0.5, rotate: 5, grow: 6}}}
  icc: {select: {from: joined, split: parts, replicates: perturbed, steps: icc}}
  combination: {select: {from: joined, columns: "*_Mean", split: parts, steps: [standardize, stepwise, {combination: {groups: severe}}]}}
  times: {split: {outcome: heart_rate, event: severe, fraction: 0.7}}
  hazards: {select: {from: joined, split: times, steps: [impute, {univariate_cox: {p: 0.5}}, {lasso: {folds: 3}}]}}
  means: {select: {from: joined, columns: "*_Mean", split: times, steps: [standardize, stepwise]}}
  cox: {cross-validate: {from: means, model: {cox: {ridge: 1}}, folds: 2}}
  cox-tested: {test: {from: cox}}
  by-time: {test: {from: joined, split: times, against: heart_rate}}
