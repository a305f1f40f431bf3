// A stand-in for ESIMD's access to shared local memory, as its header documents that. It aborts at
// an offset that breaks the alignment promised.
#define SYCL_ESIMD_KERNEL

namespace sycl::ext::intel::esimd {
template <class T, int n> struct simd;
template <class T, int n> struct view {
  T *first;
  int stride;
  T operator[](int i) const { return first[i * stride]; }
  void operator=(simd<T, n> x) { for (int i = 0; i < n; i++) first[i * stride] = x[i]; }
};
template <class T, int n> struct simd {
  static constexpr int length = n;
  T elements[n];
  simd(T x = 77) { for (T &element : elements) element = x; }
  T &operator[](int i) { return elements[i]; }
  T operator[](int i) const { return elements[i]; }
  simd operator+(T x) const { simd sum = *this; for (T &element : sum.elements) element += x; return sum; }
  template <int size, int stride> view<T, size> select(int first = 0) { return {elements + first, stride}; }
};
template <int n> using simd_mask = simd<unsigned short, n>;

struct properties { unsigned alignment; };
template <int bytes> constexpr unsigned alignment = bytes;

inline void barrier() {}
template <class T> T &cell(unsigned offset, properties promise = {}) {
  if (offset % (promise.alignment ? promise.alignment : sizeof(T))) std::abort();
  return *(T *)(slm + offset);
}
template <class T> T slm_scalar_load(unsigned offset) { return cell<T>(offset); }
template <class T> void slm_scalar_store(unsigned offset, T x) { cell<T>(offset) = x; }

template <class T, int N, int VS, class Offsets, class Values>
void slm_scatter(Offsets offsets, Values values, simd_mask<N / VS> mask = 1, properties promise = {}) {
  for (int i = 0; i < N; i++)
    if (int lane = i % (N / VS); mask[lane]) (&cell<T>(offsets[lane], promise))[i / (N / VS)] = values[i];
}
template <class T, int N, int VS, class Offsets, class Values>
void slm_scatter(Offsets offsets, Values values, properties promise) { slm_scatter<T, N, VS>(offsets, values, 1, promise); }
template <int VS, class T, int N, class... Rest>
void slm_scatter(view<unsigned, N / VS> offsets, view<T, N> values, Rest... rest) { slm_scatter<T, N, VS>(offsets, values, rest...); }

template <class T, int N, int VS, class Offsets>
simd<T, N> slm_gather(Offsets offsets, simd_mask<N / VS> mask = 1, simd<T, N> values = {}, properties promise = {}) {
  for (int i = 0; i < N; i++)
    if (int lane = i % (N / VS); mask[lane]) values[i] = (&cell<T>(offsets[lane], promise))[i / (N / VS)];
  return values;
}
template <class T, int N, int VS, class Offsets>
simd<T, N> slm_gather(Offsets offsets, simd_mask<N / VS> mask, properties promise) { return slm_gather<T, N, VS>(offsets, mask, {}, promise); }
template <class T, int N, int VS, class Offsets>
simd<T, N> slm_gather(Offsets offsets, properties promise) { return slm_gather<T, N, VS>(offsets, 1, {}, promise); }

template <class T, int N, int VS, class... Rest>
void scatter(local_accessor<T> accessor, simd<unsigned, N / VS> offsets, Rest... rest) { slm_scatter<T, N, VS>(offsets + accessor.offset, rest...); }
template <class T, int N, int VS, class... Rest>
simd<T, N> gather(local_accessor<T> accessor, simd<unsigned, N / VS> offsets, Rest... rest) { return slm_gather<T, N, VS>(offsets + accessor.offset, rest...); }
}
