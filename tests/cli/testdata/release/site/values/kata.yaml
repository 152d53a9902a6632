debug: false
