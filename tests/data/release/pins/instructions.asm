# Compiled II: 3

PE(0,0):
{
  PHI, [EAST, RED] -> [$0] (t=0, inv_iters=0)
} (idx_per_ii=0)
{
  ADD, [$0] -> [EAST, RED] (t=1, inv_iters=0)
} (idx_per_ii=1)

PE(1,0):
{
  MUL, [WEST, RED] -> [WEST, RED] (t=2, inv_iters=0)
} (idx_per_ii=2)

