"""Pure statistics: Arrow arrays in, Arrow arrays out. docs/methods.md explains them."""
