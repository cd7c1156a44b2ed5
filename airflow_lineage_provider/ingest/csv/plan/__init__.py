"""The third step of a load: from the processes of a file to changes in the catalog."""
