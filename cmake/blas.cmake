# CBLAS for the products of a panel, and LAPACKE for factoring what a batch shares.
#
# Each of emfit's threads calls gemm, so the CBLAS must be thread-safe and start no threads of its
# own. BLIS is both. Set EMFIT_CBLAS and EMFIT_CBLAS_HEADERS to use another.

find_library(EMFIT_CBLAS blis PATH_SUFFIXES blis-serial DOC "The CBLAS library")
find_path(EMFIT_CBLAS_HEADERS blis.h PATH_SUFFIXES blis-serial blis DOC "The folder of cblas.h")
if(NOT EMFIT_CBLAS OR NOT EMFIT_CBLAS_HEADERS)
  message(FATAL_ERROR "emfit needs BLIS (Debian: libblis-serial-dev; Fedora: blis-devel), or another "
    "thread-safe CBLAS named by EMFIT_CBLAS and EMFIT_CBLAS_HEADERS")
endif()

find_library(EMFIT_LAPACKE lapacke DOC "The LAPACKE library")
find_path(EMFIT_LAPACKE_HEADERS lapacke.h DOC "The folder of lapacke.h")
if(NOT EMFIT_LAPACKE OR NOT EMFIT_LAPACKE_HEADERS)
  message(FATAL_ERROR "emfit needs LAPACKE (Debian: liblapacke-dev; Fedora: lapack-devel)")
endif()
