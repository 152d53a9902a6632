---
argument_specs:
  main:
    short_description: A stand-in, which is only rendered
