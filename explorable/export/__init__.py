"""The static site: the essay, previews of its figures, and a self-hosted Pyodide."""
