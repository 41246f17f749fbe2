"""The exports of a camera survey: bursts, visits and Camtrap DP."""
