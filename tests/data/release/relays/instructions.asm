# Compiled II: 5

PE(0,0):
{
  ADD, [$2] -> [$2] (t=0, inv_iters=0)
} (idx_per_ii=0)
{
  MUL, [$2] -> [$3] (t=1, inv_iters=0)
} (idx_per_ii=1)
{
  MOV, [$1] -> [$2] (t=2, inv_iters=0)
} (idx_per_ii=2)
{
  MOV, [$0] -> [$1] (t=3, inv_iters=0)
} (idx_per_ii=3)
{
  MOV, [$3] -> [$0] (t=4, inv_iters=0)
} (idx_per_ii=4)

