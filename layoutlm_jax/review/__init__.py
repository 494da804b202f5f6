"""Pages on which people check fields against their documents."""
