"""One file per picture, and the SVG and the style that they share."""
