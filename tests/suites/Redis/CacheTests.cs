using StackExchange.Redis;
using Xunit;

// Within one process the classes take turns, since they share keys. Lanes supply the parallelism.
[assembly: CollectionBehavior(DisableTestParallelization = true)]

namespace Cache;

/// <summary>Connects each test to the server that REDIS names, and empties it first.</summary>
public abstract class RedisTest : IAsyncLifetime
{
    private readonly ConnectionMultiplexer connection = ConnectionMultiplexer.Connect(
        Environment.GetEnvironmentVariable("REDIS") + ",allowAdmin=true,syncTimeout=60000");

    protected IDatabase Redis => connection.GetDatabase();

    public async ValueTask InitializeAsync() => await Redis.ExecuteAsync("FLUSHALL");

    public ValueTask DisposeAsync() => connection.DisposeAsync();
}

public class Counters : RedisTest
{
    [Fact]
    public async Task Start_at_zero() => Assert.Equal(1, await Redis.StringIncrementAsync("key"));

    [Fact]
    public async Task Go_below_zero() => Assert.Equal(-5, await Redis.StringDecrementAsync("key", 5));
}

public class Queues : RedisTest
{
    [Fact]
    public async Task Start_empty() => Assert.Equal(0, await Redis.ListLengthAsync("key"));

    [Fact]
    public async Task Keep_their_order()
    {
        await Redis.ListRightPushAsync("key", ["first", "second"]);
        Assert.Equal("first", await Redis.ListLeftPopAsync("key"));
    }
}
