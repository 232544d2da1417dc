#include "linear_reference.h"

#include <algorithm>
#include <numeric>

static Matrix zeros(int rows, int columns) {
    return {rows, columns, std::vector<long double>(rows * columns)};
}

Numbers Matrix::numbers() const {
    return {entries.begin(), entries.end()};
}

Matrix Matrix::transposed() const {
    Matrix result = zeros(columns, rows);
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++)
            result.at(j, i) = at(i, j);
    return result;
}

// Gauss-Jordan elimination. Every matrix that the tests invert is definite or triangular.
Matrix Matrix::inverse() const {
    Matrix result = *this;
    for (int k = 0; k < rows; k++) {
        const long double pivot = result.at(k, k);
        result.at(k, k) = 1;
        for (int j = 0; j < rows; j++)
            result.at(k, j) /= pivot;
        for (int i = 0; i < rows; i++) {
            const long double multiple = result.at(i, k);
            if (i == k || multiple == 0)
                continue;
            result.at(i, k) = 0;
            for (int j = 0; j < rows; j++)
                result.at(i, j) -= multiple * result.at(k, j);
        }
    }
    return result;
}

Matrix Matrix::columns_from(int first, int count) const {
    Matrix result = zeros(rows, count);
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < count; j++)
            result.at(i, j) = at(i, first + j);
    return result;
}

double Matrix::squared_norm() const {
    return static_cast<double>(
        std::inner_product(entries.begin(), entries.end(), entries.begin(), 0.0L));
}

Matrix operator*(const Matrix &a, const Matrix &b) {
    Matrix result = zeros(a.rows, b.columns);
    for (int i = 0; i < a.rows; i++)
        for (int k = 0; k < a.columns; k++)
            for (int j = 0; j < b.columns && a.at(i, k) != 0; j++)
                result.at(i, j) += a.at(i, k) * b.at(k, j);
    return result;
}

Matrix operator*(long double factor, const Matrix &a) {
    Matrix result = a;
    for (long double &entry : result.entries)
        entry *= factor;
    return result;
}

Matrix operator+(const Matrix &a, const Matrix &b) {
    Matrix result = a;
    for (size_t i = 0; i < result.entries.size(); i++)
        result.entries[i] += b.entries[i];
    return result;
}

Matrix operator-(const Matrix &a, const Matrix &b) {
    return a + -1 * b;
}

Matrix matrix_of(int rows, const Numbers &entries) {
    return {rows, static_cast<int>(entries.size()) / rows, {entries.begin(), entries.end()}};
}

Matrix column_of(const Numbers &entries) {
    return matrix_of(static_cast<int>(entries.size()), entries);
}

Matrix diagonal_of(const Numbers &entries) {
    const auto size = static_cast<int>(entries.size());
    Matrix result = zeros(size, size);
    for (int i = 0; i < size; i++)
        result.at(i, i) = entries[i];
    return result;
}

Matrix identity(int size) {
    return diagonal_of(Numbers(size, 1));
}

Matrix normal_matrix(Random &random, int rows, int columns) {
    Matrix result = zeros(rows, columns);
    for (long double &entry : result.entries)
        entry = random.normal();
    return result;
}

Matrix random_covariance(Random &random, int size) {
    const Matrix factor = normal_matrix(random, size, std::min(size, 6));
    return 0.25 * (factor * factor.transposed()) + 0.5 * identity(size);
}

Matrix cholesky_of(const Matrix &symmetric) {
    Matrix factor = zeros(symmetric.rows, symmetric.rows);
    for (int i = 0; i < symmetric.rows; i++) {
        for (int j = 0; j <= i; j++) {
            long double rest = symmetric.at(i, j);
            for (int k = 0; k < j; k++)
                rest -= factor.at(i, k) * factor.at(j, k);
            factor.at(i, j) = i == j ? std::sqrt(rest) : rest / factor.at(j, j);
        }
    }
    return factor;
}

Numbers eigenvalues_of(Matrix symmetric) {
    const int size = symmetric.rows, sweeps = 10;
    for (int pair = 0; pair < sweeps * size * size; pair++) {
        const int a = pair / size % size, b = pair % size;
        if (a >= b)
            continue;
        const long double angle =
            std::atan(2 * symmetric.at(a, b) / (symmetric.at(b, b) - symmetric.at(a, a))) / 2;
        if (std::isnan(angle))
            continue;
        Matrix turn = identity(size);
        turn.at(a, a) = turn.at(b, b) = std::cos(angle);
        turn.at(a, b) = std::sin(angle);
        turn.at(b, a) = -std::sin(angle);
        symmetric = turn.transposed() * symmetric * turn;
    }
    Numbers values(size);
    for (int i = 0; i < size; i++)
        values[i] = static_cast<double>(symmetric.at(i, i));
    std::sort(values.begin(), values.end());
    return values;
}

Matrix columns_apart(double degrees) {
    const double angle = degrees * M_PI / 180;
    return matrix_of(2, {1, std::cos(angle), 0, std::sin(angle)});
}

Matrix equally_correlated(int columns, double correlation) {
    const Matrix everywhere = matrix_of(columns, Numbers(columns * columns, correlation));
    return cholesky_of(everywhere + (1 - correlation) * identity(columns)).transposed();
}

Matrix LinearSystem::information() const {
    return design.transposed() * covariance.inverse() * design;
}

Matrix LinearSystem::optimum(const Matrix &y) const {
    return information().inverse() * (design.transposed() * (covariance.inverse() * y));
}

double LinearSystem::loglik(const Matrix &y, const Matrix &theta) const {
    const Matrix factor = cholesky_of(covariance);
    double total = -(factor.inverse() * (y - design * theta)).squared_norm() / 2;
    for (int i = 0; i < y.rows; i++)
        total -= static_cast<double>(std::log(factor.at(i, i))) + std::log(2 * M_PI) / 2;
    return total;
}

// The block's own least-squares step, with zeros for the other parameters.
Matrix LinearSystem::block_step(const Matrix &y, const Matrix &theta, int block) const {
    const int first = std::accumulate(blocks.begin(), blocks.begin() + block, 0);
    const LinearSystem part = {design.columns_from(first, blocks[block]), covariance, {}};
    return identity(theta.rows).columns_from(first, blocks[block]) *
           part.optimum(y - design * theta);
}

Matrix LinearSystem::em_update(const Matrix &y, const Matrix &theta, const Numbers &split) const {
    Matrix next = theta;
    for (int block = 0; block < static_cast<int>(blocks.size()); block++)
        next = next + split[block] * block_step(y, theta, block);
    return next;
}

Matrix LinearSystem::sage_update(const Matrix &y, Matrix theta,
                                 const std::vector<int> &order) const {
    for (const int block : order)
        theta = theta + block_step(y, theta, block);
    return theta;
}

Matrix LinearSystem::space_update(const Matrix &y, const Matrix &theta,
                                  const Matrix &complete) const {
    return theta + complete.inverse() *
                       (design.transposed() * (covariance.inverse() * (y - design * theta)));
}
