"""The portal's views of studies, variants, campaigns and reviews."""
