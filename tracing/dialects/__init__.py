"""One module for each way in which packages record an agent. `registry` lists them."""
