#include "nccl/builtin/segment.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <algorithm>
#include <bit>
#include <climits>

namespace latebind::detail::nccl::builtin {
namespace {

// A rank's process locks that byte of the file. The kernel drops the lock when the process ends,
// and does not pass it to a forked child.
struct flock lock_on(int rank) {
  struct flock lock {};
  lock.l_type = F_WRLCK;
  lock.l_start = rank;
  lock.l_len = 1;
  return lock;
}

size_t ring_bytes(size_t slot_bytes) {
  return sizeof(Segment::Ring) + Segment::slots_per_ring * slot_bytes;
}

}  // namespace

size_t Segment::capacity_for(int size) {
  return std::min<size_t>(16 << 10, (128 << 10) / std::bit_ceil(static_cast<size_t>(size)));
}

Segment::Segment(Descriptor file, int size)
    : file_(std::move(file)), slot_bytes_(sizeof(Slot) + capacity_for(size)) {
  struct stat status {};
  checked(fstat(*file_, &status), "fstat");
  const bool is_new = status.st_size == 0;
  bytes_ = is_new ? sizeof(Header) + ring_bytes(slot_bytes_) * size * size * Route::per_peer
                  : status.st_size;
  if (is_new) checked(ftruncate(*file_, static_cast<off_t>(bytes_)), "ftruncate");
  header_ = static_cast<Header*>(
      checked(mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, *file_, 0), "mmap"));
  if (is_new) header_->size = size;
}

Segment::~Segment() { munmap(header_, bytes_); }

Segment::Ring& Segment::ring(int sender, Route route) const {
  const size_t index = sender * header_->size * Route::per_peer + route.index();
  auto* const rings = reinterpret_cast<char*>(header_ + 1);
  return *reinterpret_cast<Ring*>(rings + index * ring_bytes(slot_bytes_));
}

bool Segment::claim(int rank) {
  const struct flock lock = lock_on(rank);
  Presence expected = Presence::awaited;
  if (fcntl(*file_, F_SETLK, &lock) != 0) {
    if (errno != EAGAIN && errno != EACCES) checked(-1, "fcntl");
    return false;
  }
  if (!header_->members[rank].presence.compare_exchange_strong(expected, Presence::present)) {
    return false;
  }
  ++header_->arrived;
  return true;
}

Absence Segment::absence_of(int rank) const {
  const auto& presence = header_->members[rank].presence;
  if (presence == Presence::awaited) return Absence::none;
  // Unlike F_GETLK, this also sees the locks of its own process.
  struct flock lock = lock_on(rank);
  const bool has_ended = fcntl(*file_, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
  if (presence == Presence::left) return Absence::left;
  return has_ended ? Absence::died : Absence::none;
}

void Segment::fail(const Error& error) {
  auto expected = Header::Health::good;
  if (!header_->health.compare_exchange_strong(expected, Header::Health::failing)) return;
  header_->failure = error.code;
  copy_text(error.text, header_->explanation.data(), header_->explanation.size());
  header_->health = Header::Health::failed;
  wake_sleepers();
}

std::optional<Error> Segment::failure() const {
  if (header_->health != Header::Health::failed) return std::nullopt;
  return Error{header_->failure, header_->explanation.data()};
}

// The waker changes something and then looks for sleepers; a sleeper announces itself and then
// looks for changes. All of it is sequentially consistent, so one sees the other.
void Segment::wake_sleepers() {
  if (header_->sleepers == 0) return;
  ++header_->doorbell;
  syscall(SYS_futex, &header_->doorbell, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

void Segment::sleep(Clock::duration limit, const std::function<bool()>& last_try) {
  ++header_->sleepers;
  const uint32_t rung = header_->doorbell;
  const timespec timeout{0, std::chrono::nanoseconds(limit).count()};
  if (!last_try()) syscall(SYS_futex, &header_->doorbell, FUTEX_WAIT, rung, &timeout, nullptr, 0);
  --header_->sleepers;
}

}  // namespace latebind::detail::nccl::builtin
