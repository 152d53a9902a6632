version: 2.31.0
