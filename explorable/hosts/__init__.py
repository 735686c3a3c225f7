"""Where figures run: a Panel server, a notebook, or Pyodide in the browser."""
