"""The calls that make, open or use a result folder. Each joins the layers below it."""
