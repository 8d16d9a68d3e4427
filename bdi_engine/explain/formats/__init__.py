"""One module for each format, named after it. Users' text stays text in all of them."""
