# A classification by the default sweep, with a few cleaning rules.
extends: [../configs/quick.yaml]
data: {path: data/customers.csv, target: churned}
cleaning:
  merge: {country: {USA: [US, U.S., America]}}
  ranges: {age: [16, 110]}
tracking: {experiment: churn}
