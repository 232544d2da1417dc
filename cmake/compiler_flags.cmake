# Warnings, sanitizers and optimisation, for all of emfit's targets and none of a parent's.

add_library(emfit_warnings INTERFACE)
target_compile_options(emfit_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wconversion;-Wno-sign-conversion>"
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wvla>"
  "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-Wall;-Wextra>")
if(EMFIT_WERROR)
  target_compile_options(emfit_warnings INTERFACE
    "$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>"
    "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-Werror>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
endif()

if(EMFIT_SANITIZE)
  set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # Instrumented kernels take twice as long to compile at -O3.
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${sanitize};-O1>")
  add_compile_options("$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:${sanitize};-fcheck=bounds,pointer>")
  add_link_options(${sanitize})
endif()

if(NOT is_top_level)
  # A parent that names no kind of build would get slow kernels.
  add_compile_options("$<$<AND:$<CONFIG:>,$<COMPILE_LANGUAGE:C,CXX>>:-O3>")
endif()
if(NOT is_top_level OR CMAKE_C_FLAGS MATCHES "fast|-math")
  # Fast-math would remove the checks for NaN and infinity.
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-fno-fast-math>")
  add_link_options("$<$<LINK_LANGUAGE:C,CXX>:-fno-fast-math>")
endif()
