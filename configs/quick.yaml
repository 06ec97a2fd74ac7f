# A first look.
search: {time: 10s}
