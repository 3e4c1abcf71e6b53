# Compiled II: 15

PE(0,0):
{
  GRANT_ONCE, [#1] -> [$8] (t=0, inv_iters=0)
} (idx_per_ii=0)
{
  PHI_START, [$8], [$2] -> [$10] (t=1, inv_iters=0)
} (idx_per_ii=1)
{
  GRANT_ONCE, [#0] -> [$8] (t=2, inv_iters=0)
} (idx_per_ii=2)
{
  PHI_START, [$8], [$1] -> [$9] (t=3, inv_iters=0)
} (idx_per_ii=3)
{
  PHI_START, [$8], [$0] -> [$8] (t=4, inv_iters=0)
} (idx_per_ii=4)
{
  ICMP_SLT, [$9], [arg0] -> [$3] (t=5, inv_iters=0)
} (idx_per_ii=5)
{
  GRANT_PREDICATE, [$8], [$3] -> [$0] (t=6, inv_iters=0)
} (idx_per_ii=6)
{
  MUL, [$0], [arg1] -> [$0] (t=7, inv_iters=0)
} (idx_per_ii=7)
{
  ADD, [$0], [$10] -> [$2] (t=8, inv_iters=0)
} (idx_per_ii=8)
{
  GRANT_PREDICATE, [$9], [$3] -> [$0] (t=9, inv_iters=0)
} (idx_per_ii=9)
{
  ADD, [$0], [#1] -> [$1] (t=10, inv_iters=0)
} (idx_per_ii=10)
{
  ICMP_SGE, [$9], [arg0] -> [$0] (t=11, inv_iters=0)
} (idx_per_ii=11)
{
  GRANT_PREDICATE, [$8], [$0] -> [$0] (t=12, inv_iters=0)
} (idx_per_ii=12)
{
  RETURN_VALUE, [$0] (t=13, inv_iters=0)
} (idx_per_ii=13)
{
  GRANT_PREDICATE, [$10], [$3] -> [$0] (t=14, inv_iters=0)
} (idx_per_ii=14)

