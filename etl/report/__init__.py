"""`etl report`: the knowledge base as one HTML file."""
