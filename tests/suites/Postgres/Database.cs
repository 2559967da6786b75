using Npgsql;
using Xunit;

// Within one process the classes take turns, since they share table names. Lanes supply the parallelism.
[assembly: CollectionBehavior(DisableTestParallelization = true)]

namespace Shop;

/// <summary>Gives a test class an empty orders table, in the database that ORDERS_DB names.</summary>
public sealed class Database : IAsyncLifetime
{
    private readonly NpgsqlDataSource source = NpgsqlDataSource.Create(
        Environment.GetEnvironmentVariable("ORDERS_DB")
        ?? throw new InvalidOperationException("Set ORDERS_DB to a connection string."));

    public async ValueTask InitializeAsync() =>
        await Query("drop table if exists orders; create table orders (id int primary key, status text not null)");

    public ValueTask DisposeAsync() => source.DisposeAsync();

    public async Task<object?> Query(string sql, params object[] values)
    {
        await using var command = source.CreateCommand(sql);
        foreach (var value in values)
            command.Parameters.AddWithValue(value);
        return await command.ExecuteScalarAsync();
    }
}
