"""What the frame detector and the reflectance mapper both need."""
