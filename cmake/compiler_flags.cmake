# Warnings and sanitizers, for every target.

add_library(emfit_warnings INTERFACE)
target_compile_options(emfit_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wconversion;-Wno-sign-conversion>"
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wvla>")
if(EMFIT_WERROR)
  target_compile_options(emfit_warnings INTERFACE
    "$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
endif()

if(EMFIT_SANITIZE)
  set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # Instrumented kernels take twice as long to compile at -O3.
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${sanitize};-O1>")
  add_link_options(${sanitize})
endif()
