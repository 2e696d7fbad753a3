! Enough of BLAS to be probed, with every kind of returned value. Built with gfortran -ff2c.
pure integer function at(i, n, inc)
  integer, intent(in) :: i, n, inc
  at = 1 + (i - merge(1, n, inc >= 0)) * inc
end

#define DOT(name, type, operand) \
  type function name(n, x, incx, y, incy); integer at; type x(*), y(*); \
  name = sum([(operand(x(at(i, n, incx))) * y(at(i, n, incy)), i = 1, n)]); end
DOT(sdot, real, +)
DOT(ddot, real(8), +)
DOT(cdotu, complex, +)
DOT(cdotc, complex, conjg)
DOT(zdotu, complex(8), +)
DOT(zdotc, complex(8), conjg)

real function scasum(n, x, incx)
  complex x(*)
  scasum = 0
  if (incx > 0) scasum = sum([(abs(x(1 + i * incx)%re) + abs(x(1 + i * incx)%im), i = 0, n - 1)])
end

#define GEMM(name, type) \
  subroutine name(ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc); character ta, tb; \
  type alpha, beta, a(lda, *), b(ldb, *), c(ldc, *), p(m, k), q(k, n); \
  if (ta == 'N') p = a(:m, :k); if (ta /= 'N') p = transpose(a(:k, :m)); \
  if (tb == 'N') q = b(:k, :n); if (tb /= 'N') q = transpose(b(:n, :k)); \
  if (beta == 0) c(:m, :n) = 0; c(:m, :n) = alpha * matmul(p, q) + beta * c(:m, :n); end
GEMM(sgemm, real)
GEMM(dgemm, real(8))
