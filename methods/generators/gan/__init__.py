"""The parts of FairGAN and ImpartialGAN."""
