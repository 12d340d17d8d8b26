"""Tables, plots and the HTML page. They read results and never train."""
