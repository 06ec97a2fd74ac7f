# Which kinds of shopper are there?
task: clustering
data: {path: data/shoppers.csv}
search: {trials: 24}
tracking: {experiment: segments}
