#pragma once
#include <mpi.h>

#include <array>
#include <string>

namespace weft::bootstrap {

/// Throws a Failure, with MPI's own words, unless `call` returned MPI_SUCCESS.
template <class Failure>
void check_mpi(int code, const char* call) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw Failure(std::string(call) + " failed: " + text.data());
}

}  // namespace weft::bootstrap
