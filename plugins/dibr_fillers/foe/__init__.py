"""The joint prior of intensity and depth of Herrera, Kannala, Sturm and Heikkilä: a two-channel Field of Experts."""
