"""A run as one HTML page that needs no network and no script. `page.render` makes it from the log alone."""
