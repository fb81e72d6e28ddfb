"""The fitted model, its file, and the migrations from earlier formats."""
