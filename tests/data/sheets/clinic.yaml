# Every form that a value can take, on the cases of `clinic.csv`.
cohort:
  sheet: clinic.csv
  patient: patient
  failed_cases: Exclude
  include:
    site: {is: [Liège, "Köln"]}
    id: {not: 010}
    fvc: {from: 40, below: 1e2}
    header.slice_thickness: {to: 3}
  derive:
    severe: {from: gold, map: {1: 0, 2: 0, 3: 1, 4: null}, blank: 1}
    points: {from: fvc, bins: [<50, ≤75], values: [2, 1, 0]}
    '*_share': {ratio: ['*_ml', fvc], scale: 100}
    total: {sum: ['*_share', points]}
designs:
  size: [1, 2.5]
  none:
  rule: &rule {from: $size, is: [$size, $$cost, $none], to: $none}
stages:
  first: *rule
  second:
    <<: *rule
    not: >-
      folded text
  third: $rule
