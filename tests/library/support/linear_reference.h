// The linear model's algorithms as the paper writes them: on the data themselves, with explicit
// inverses, in long double.
#pragma once

#include "mixture.h"
#include "random.h"

struct Matrix {
    int rows = 0, columns = 0;
    std::vector<long double> entries = {}; // row after row

    long double &at(int i, int j) {
        return entries[i * columns + j];
    }
    long double at(int i, int j) const {
        return entries[i * columns + j];
    }
    Numbers numbers() const;
    Matrix transposed() const;
    Matrix inverse() const;
    Matrix columns_from(int first, int count) const;
    double squared_norm() const;
};

Matrix operator*(const Matrix &a, const Matrix &b);
Matrix operator*(long double factor, const Matrix &a);
Matrix operator+(const Matrix &a, const Matrix &b);
Matrix operator-(const Matrix &a, const Matrix &b);

Matrix matrix_of(int rows, const Numbers &entries);
Matrix column_of(const Numbers &entries);
Matrix diagonal_of(const Numbers &entries);
Matrix identity(int size);
Matrix normal_matrix(Random &random, int rows, int columns);
Matrix random_covariance(Random &random, int size);
// Lower triangular.
Matrix cholesky_of(const Matrix &symmetric);
// Ascending, by Jacobi's rotations.
Numbers eigenvalues_of(Matrix symmetric);
// Unit columns at that angle; and unit columns, each pair of which has that correlation.
Matrix columns_apart(double degrees);
Matrix equally_correlated(int columns, double correlation);

struct LinearSystem {
    Matrix design, covariance;
    std::vector<int> blocks;

    Matrix information() const;
    Matrix optimum(const Matrix &y) const;
    double loglik(const Matrix &y, const Matrix &theta) const;
    Matrix em_update(const Matrix &y, const Matrix &theta, const Numbers &split) const;
    Matrix sage_update(const Matrix &y, Matrix theta, const std::vector<int> &order) const;
    Matrix space_update(const Matrix &y, const Matrix &theta, const Matrix &complete) const;

  private:
    Matrix block_step(const Matrix &y, const Matrix &theta, int block) const;
};
