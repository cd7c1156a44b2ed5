"""One module for each command, with a function of the same name. The operators and the page call it too."""
