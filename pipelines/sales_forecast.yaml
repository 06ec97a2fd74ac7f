# Next year's monthly sales for each store. Promotions are planned, so they are known in advance.
task: forecasting
data: {path: data/sales.csv, target: sales}
forecast: {time: month, horizon: 12, series: store, known: [promotion]}
search: {trials: 10}
tracking: {experiment: sales}
