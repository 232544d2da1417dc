# The CUDA test double. Debian packages: libboost-context-dev, libgtest-dev, libgmock-dev.

add_library(cuda_sim INTERFACE)
target_include_directories(cuda_sim INTERFACE include)
