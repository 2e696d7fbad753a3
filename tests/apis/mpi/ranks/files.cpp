// MPI-IO.
#include <unistd.h>

#include "ranks.hpp"

using namespace ranks;

namespace {

constexpr int create = MPI_MODE_CREATE | MPI_MODE_RDWR;

MPI_File open_file(MPI_Comm comm, const std::string& path, int mode) {
  MPI_File file = MPI_FILE_NULL;
  REQUIRE(MPI_File_open(comm, path.c_str(), mode, MPI_INFO_NULL, &file) == MPI_SUCCESS);
  watch(file);
  int found = 0;
  MPI_File_get_amode(file, &found);
  CHECK(found == mode);
  return file;
}

std::string own_path(const char* name) { return temporary_path(name) + std::to_string(rank); }

MPI_Offset position_in(MPI_File file) {
  MPI_Offset position = -1;
  MPI_File_get_position(file, &position);
  return position;
}

// The file holds each int negated.
template <class Count, bool is_writing>
int negate(void* user, MPI_Datatype datatype, Count count, void* file, MPI_Offset, void*) {
  CHECK(datatype == MPI_INT);
  for (Count i = 0; i < count; ++i) {
    static_cast<int*>(is_writing ? file : user)[i] =
        -static_cast<int*>(is_writing ? user : file)[i];
  }
  return MPI_SUCCESS;
}

int extent_in_file(MPI_Datatype datatype, MPI_Aint* extent, void* state) {
  CHECK((datatype == MPI_INT && state == &rank));
  *extent = sizeof(int);
  return MPI_SUCCESS;
}

}  // namespace

TEST_CASE("each access mode has its effect") {
  const std::string path = own_path("modes");
  MPI_File file = MPI_FILE_NULL;
  const auto refusal = [&](int mode) {
    watch(MPI_FILE_NULL);
    const int error = ERROR_ON(
        MPI_FILE_NULL, MPI_File_open(MPI_COMM_SELF, path.c_str(), mode, MPI_INFO_NULL, &file));
    // MPICH itself miscounts the references to a handler that a file inherits.
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    return error;
  };
  CHECK(refusal(MPI_MODE_RDONLY) == MPI_ERR_NO_SUCH_FILE);
  CHECK(refusal(MPI_MODE_RDONLY | MPI_MODE_CREATE) == MPI_ERR_AMODE);
  file = open_file(MPI_COMM_SELF, path, MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY);
  MPI_File_write(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  CHECK(file == MPI_FILE_NULL);
  CHECK(refusal(create | MPI_MODE_EXCL) == MPI_ERR_FILE_EXISTS);

  file = open_file(MPI_COMM_SELF, path, MPI_MODE_RDONLY | MPI_MODE_UNIQUE_OPEN);
  const int error = ERROR_ON(file, MPI_File_write(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
  CHECK((error == MPI_ERR_READ_ONLY || error == MPI_ERR_ACCESS));
  MPI_File_close(&file);

  file = open_file(MPI_COMM_SELF, path, MPI_MODE_RDWR | MPI_MODE_APPEND | MPI_MODE_DELETE_ON_CLOSE);
  CHECK(position_in(file) == sizeof(int));
  MPI_File_close(&file);
  CHECK(access(path.c_str(), F_OK) != 0);
}

TEST_CASE("seeking counts from the start, the position or the end") {
  const std::string path = own_path("seek");
  MPI_File file = open_file(MPI_COMM_SELF, path, create);
  MPI_File_set_size(file, 100);
  MPI_File_seek(file, 10, MPI_SEEK_SET);
  MPI_File_seek(file, 5, MPI_SEEK_CUR);
  CHECK(position_in(file) == 15);
  MPI_File_seek(file, -1, MPI_SEEK_END);
  CHECK(position_in(file) == 99);
  MPI_File_seek(file, 3, MPI_SEEK_SET);
  CHECK(position_in(file) == 3);
  MPI_File_close(&file);
  MPI_File_delete(path.c_str(), MPI_INFO_NULL);
  CHECK(access(path.c_str(), F_OK) != 0);
}

TEST_CASE("views interleave the ranks' data, and come back with their datatypes") {
  MPI_File file = open_file(world, temporary_path("views"), create);
  MPI_Datatype strided = MPI_DATATYPE_NULL;
  MPI_Type_vector(2, 1, size, MPI_INT, &strided);
  MPI_Type_commit(&strided);
  MPI_File_set_view(file, 4 * MPI_Offset{rank}, MPI_INT, strided, "native", MPI_INFO_NULL);
  MPI_Type_free(&strided);

  MPI_Offset start = -1;
  MPI_Datatype element = MPI_DATATYPE_NULL;
  std::array<char, MPI_MAX_DATAREP_STRING> representation{};
  MPI_File_get_view(file, &start, &element, &strided, representation.data());
  CHECK((start == 4 * MPI_Offset{rank} && element == MPI_INT));
  CHECK(std::string(representation.data()) == "native");
  int bytes = 0;
  MPI_Type_size(strided, &bytes);
  CHECK(bytes == 8);
  MPI_Type_free(&strided);

  MPI_Status status{};
  MPI_File_write_all(file, Ints{rank, size + rank}.data(), 2, MPI_INT, &status);
  CHECK(count_of(status, MPI_INT) == 2);
  MPI_File_sync(file);
  MPI_Barrier(world);
  MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  Ints row(size);
  MPI_File_read_at_all_begin(file, size, row.data(), size, MPI_INT);
  MPI_File_read_at_all_end(file, row.data(), &status);
  CHECK(row == each_rank([](int i) { return size + i; }));
  CHECK(count_of(status, MPI_INT) == size);

  MPI_Group group = MPI_GROUP_NULL;
  MPI_File_get_group(file, &group);
  CHECK(world_ranks_of(group).size() == size);
  MPI_Group_free(&group);
  MPI_File_close(&file);
}

TEST_CASE("nonblocking and large-count access gives statuses") {
  MPI_File file = open_file(MPI_COMM_SELF, own_path("requests"), create);
  const Ints written{1, 2, 3};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status status{};
  MPI_File_iwrite_at(file, 4, written.data(), 3, MPI_INT, &request);
  MPI_Wait(&request, &status);
  CHECK((request == MPI_REQUEST_NULL && count_of(status, MPI_INT) == 3));
  Ints read(3);
  MPI_File_read_at_c(file, 8, read.data(), 2, MPI_INT, &status);
  CHECK((read == Ints{2, 3, 0} && count_of(status, MPI_INT) == 2));
  MPI_File_iread_at_c(file, 4, read.data(), 3, MPI_INT, &request);
  MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
  CHECK(read == written);
  MPI_Count extent = -1;
  MPI_File_get_type_extent_c(file, MPI_DOUBLE, &extent);
  CHECK(extent == 8);
  MPI_File_close(&file);
}

TEST_CASE("a sequential file's view starts at MPI_DISPLACEMENT_CURRENT") {
  const std::string path = temporary_path("sequential");
  MPI_File file = open_file(world, path, MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL);
  MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  MPI_Offset start = -1;
  std::array<MPI_Datatype, 2> datatypes{};
  std::array<char, MPI_MAX_DATAREP_STRING> representation{};
  MPI_File_get_view(file, &start, datatypes.data(), &datatypes[1], representation.data());
  CHECK(start == size * sizeof(int));
  MPI_File_close(&file);
}

TEST_CASE("a data representation converts, unless the provider refuses it") {
  const auto check = [](const char* name, auto* register_it, auto* read, auto* write) {
    {
      const Raised raised;
      const auto attempt = [&] {
        const int code = register_it(name, read, write, extent_in_file, &rank);
        return class_of(code != MPI_SUCCESS ? code : raised.code);
      };
      const int error = attempt();
      if (error != MPI_SUCCESS) {
        CAPTURE(error);
        CHECK((error == MPI_ERR_CONVERSION || error == MPI_ERR_OTHER ||
               error == MPI_ERR_UNSUPPORTED_DATAREP || error == MPI_ERR_UNSUPPORTED_OPERATION));
        return;
      }
      CHECK(attempt() == MPI_ERR_DUP_DATAREP);
    }
    if (write == nullptr) return;
    MPI_File file = open_file(MPI_COMM_SELF, own_path(name), create);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, name, MPI_INFO_NULL);
    MPI_File_write(file, &size, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    int stored = 0;
    MPI_File_read(file, &stored, 1, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(stored == -size);
    MPI_File_close(&file);
  };
  check("negated", MPI_Register_datarep, negate<int, false>, negate<int, true>);
  check("large", MPI_Register_datarep_c, negate<MPI_Count, false>, negate<MPI_Count, true>);
  check("plain", MPI_Register_datarep, MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL);
}
