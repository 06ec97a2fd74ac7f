# A long search, with an untouched score at the end.
search: {time: 30m}
validation: {holdout: 0.15}
