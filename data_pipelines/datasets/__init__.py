"""One module per data set, named by the config's `data.name`.

Each has one function, `chunks(data, split)`, where `data` is the config's data section.
"""
