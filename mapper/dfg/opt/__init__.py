"""The optimiser. It turns branches into guards, transforms the loop nest, and flattens it into one loop."""
