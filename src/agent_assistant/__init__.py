"""Install one library into many coding assistants, and run debates between them."""

__version__ = "0.2.0"
